#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "orrery/core/bytes.hpp"
#include "orrery/core/labels.hpp"
#include "orrery/core/time.hpp"
#include "orrery/sim/stream_value.hpp"

namespace orrery {

/// One item of a stream. The same run gives the same bytes, so they hold no padding or pointer.
struct StreamRecord {
  SimTime time;
  std::string_view bytes;
};

/// One field of a kind of record. Every record also has `time`. A flag named `lost` means that the
/// record was dropped on its way, so that no check passes on it.
struct StreamField {
  enum class Type : std::uint8_t {
    integer,
    real,
    flag,
    text,
    bytes,   ///< Text, with two hexadecimal digits for each byte.
    list,    ///< Of numbers, of `labels`, or of objects with `members`.
    values,  ///< An object whose keys are the names of parameters, or else `members`.
    object,  ///< One whose keys only Stream::kinds() knows.
  };
  /// Runs on the scheduler thread, and is given at least the codec's `header_size`.
  using Reader = double (*)(std::string_view bytes);

  std::string_view name;
  Type type = Type::integer;
  /// A filter can use a field that has one. For a text, it gives the index of the label.
  /// A text or bytes without one are all that follows the header, unless a decoder knows better.
  Reader read = nullptr;
  std::string_view title{};                ///< For a table or a form; `name` by default.
  std::vector<std::string_view> labels{};  ///< The words that it can hold, if they are known.
  std::int64_t most = 0;                   ///< If above zero, it is a number from 0 to this.
  std::vector<StreamField> members{};
  /// It tells where a record goes, and not how it fared.
  bool is_address = false;
  /// The other party's address, in a record that has two.
  Reader read_other = nullptr;
  /// It holds the `values` as they were sent.
  bool is_raw = false;
  /// A check's message quotes it. If no field says so, all are quoted.
  bool is_gist = false;

  /// What a number from `read` stands for.
  [[nodiscard]] FieldValue value_of(double number) const;
};

/// A StreamField::Reader for a little-endian number.
template <class T, std::size_t Offset>
double number_at(std::string_view bytes) {
  return static_cast<double>(load<T>(bytes, Offset));
}

/// How a table shows a record, beside its time and its stream.
struct StreamRow {
  enum class Severity : std::uint8_t { routine, normal, caution, alarm };

  std::vector<std::string> cells;
  Severity severity = Severity::normal;
};

class StreamDecoder;

/// The name of a bus's stream is this and its id.
inline constexpr std::string_view bus_stream_prefix = "bus/";

/// All that is needed to decode a stream. A run file holds it.
struct StreamInfo {
  std::string name;
  std::string codec;
  std::int64_t version = 1;
  std::string setup{};  ///< What the codec has to know beside the bytes, such as a catalogue.
  // As in the codec.
  std::size_t header_size = 0;
  std::size_t size_unit = 0;

  [[nodiscard]] bool has_codec_of(const StreamInfo& other) const {
    return codec == other.codec && version == other.version;
  }
};

/// A kind of stream. It is a constant, and its module lists it in the registry.
struct StreamCodec {
  /// A console follows it only while it is shown; from when it is first shown; or always.
  enum class Volume : std::uint8_t { high, moderate, low };

  std::string_view name;
  std::int64_t version = 1;  ///< Raise it when the bytes or the setup change their meaning.
  std::size_t header_size = 0;
  std::size_t max_size = 256;  ///< Of a record, with its header.
  /// If the header's last byte counts the units that follow: their size. A file then stores no
  /// other.
  std::size_t size_unit = 0;
  std::vector<StreamField> fields{};
  std::string_view title{};  ///< Of its table; `name` by default.
  std::string_view noun = "record";
  Volume volume = Volume::high;

  // For a codec whose fields cannot each be read by itself.

  std::unique_ptr<StreamDecoder> (*make_decoder)(const StreamCodec&, const StreamInfo&) = nullptr;
  std::vector<std::string_view> columns{};  ///< Of that decoder's rows, if it makes its own.

  /// How long after its time a record is complete, if that is known. The next tick publishes it, or
  /// with zero, it is published at once. So a diff knows what a run that ended early may lack.
  Duration longest_delay = Duration::max();

  /// Whether a record is the bench's own doing, such as a probe while arming. It is watched and
  /// recorded, but not hashed or compared, as no replay brings it again.
  bool (*is_of_bench)(std::string_view bytes) = nullptr;

  // For checks of the `values` that a record carries.

  /// For how many ticks after a value is new a record may still have the old one.
  std::int64_t lateness = 0;
  /// A record without values tells that they did not come.
  bool shows_absence = false;

  [[nodiscard]] bool is_compared(const StreamRecord& record) const {
    return is_of_bench == nullptr || !is_of_bench(record.bytes);
  }
  [[nodiscard]] bool reads(const StreamInfo& stream) const {
    return name == stream.codec && version == stream.version && header_size == stream.header_size;
  }
  [[nodiscard]] std::vector<std::string_view> column_titles() const;
};

using StreamCodecs = std::span<const StreamCodec* const>;

/// Turns one stream's records into fields, off the scheduler thread, for a live run as for a file.
/// It is given at least `header_size` bytes. They and the setup may come from a damaged file.
class StreamDecoder {
 public:
  explicit StreamDecoder(const StreamCodec& codec) : codec_(codec) {}
  virtual ~StreamDecoder() = default;

  /// With a codec or a version that is not among `codecs`, a record has the one field `data`.
  static std::unique_ptr<StreamDecoder> make(const StreamInfo& stream, StreamCodecs codecs,
                                             LabelSource labels = {});

  [[nodiscard]] const StreamCodec& codec() const noexcept { return codec_; }

  [[nodiscard]] virtual FieldValue::Object fields(const StreamRecord& record) const;

  /// By default there is a cell for each field.
  [[nodiscard]] virtual StreamRow row(const StreamRecord& record) const;

 protected:
  /// For a row: a parameter's value, as in "pointing (2)" if it has a label.
  [[nodiscard]] std::string text_of(const std::string& parameter, const FieldValue& value) const;

 private:
  const StreamCodec& codec_;
  LabelSource labels_;
};

/// Two digits for each byte.
std::string in_hexadecimal(std::string_view bytes);

/// For StreamCodec::make_decoder.
template <class Decoder>
std::unique_ptr<StreamDecoder> make_decoder_of(const StreamCodec& codec, const StreamInfo& stream) {
  return std::make_unique<Decoder>(codec, stream);
}

}  // namespace orrery
