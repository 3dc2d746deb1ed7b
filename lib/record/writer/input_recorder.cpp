#include "orrery/writer/input_recorder.hpp"

#include <algorithm>

#include "orrery/inputs/input_kinds.hpp"
#include "orrery/writer/journal.hpp"

namespace orrery {
namespace {

constexpr std::size_t pieces_per_wake = 1024;

/// Half a second of a thousand values at 1 kHz, where there is a bench to bring that many.
std::size_t input_pieces_for(const SimulationMaster& master) {
  const bool has_bench = master.live().has_links() || !master.simulation().bench.devices().empty();
  return has_bench ? 32'768 : 2048;
}

}  // namespace

InputRecorder::InputRecorder(Journal& journal)
    : journal_(journal), master_(journal.master()), ring_(input_pieces_for(master_)) {}

bool InputRecorder::see(const Input& input, const Admission& admission) noexcept {
  source_ = input.source.view();
  admission_ = &admission;
  std::visit(
      [this]<class Action>(const Action& action) { write(StoredInput<Action>::of(action, *this)); },
      input.action);
  return !has_failed_;
}

bool InputRecorder::see(const Response& response) noexcept {
  source_ = response.source;
  write(StoredInput<Response>::of(response));
  return !has_failed_;
}

template <class Id>
std::int64_t InputRecorder::list_of(std::span<const Id> ids, const SlotTable& slots) noexcept {
  const auto named = std::span(lists_).first(std::min(lists_named_, lists_.size()));
  if (const auto found = std::ranges::find(named, ids.data()); found != named.end()) {
    return found - named.begin();
  }
  const auto list = lists_named_++ % lists_.size();
  lists_[list] = ids.data();
  write(name_list_kind, [&](auto& encode) {
    encode(list);
    for (const auto id : ids) {
      encode(slots[index_of(id)].model_id, slots[index_of(id)].port.name);
    }
  });
  return static_cast<std::int64_t>(list);
}

template <class Kind>
void InputRecorder::write(Kind input) noexcept {
  write(Kind::traits.kind, [&](auto& encode) { input.fields(encode); });
}

template <class Fields>
void InputRecorder::write(std::string_view kind, const Fields& fields) noexcept {
  FieldEncoder encode(*this);
  encode(simulation().scheduler.now(), master_.executive().ticks(), source_, kind);
  fields(encode);
  encode.end();
  if (!has_failed_) {
    piece_->is_last = true;
    commit();
    ++count_;
  }
}

void InputRecorder::append(std::string_view bytes) noexcept {
  while (!bytes.empty() && claim()) {
    const auto copied =
        bytes.copy(piece_->bytes.data() + piece_->size, piece_->bytes.size() - piece_->size);
    piece_->size = static_cast<std::uint8_t>(piece_->size + copied);
    bytes.remove_prefix(copied);
  }
}

void InputRecorder::commit() noexcept {
  piece_ = nullptr;
  ring_.commit();
  // A paced thread makes no system call: the journal polls.
  if (++pieces_ % pieces_per_wake == 0 && !journal_.is_paced()) {
    journal_.wake();
  }
}

/// Makes `piece_` one that has room.
bool InputRecorder::claim() noexcept {
  if (piece_ != nullptr && piece_->size < piece_->bytes.size()) {
    return true;
  }
  if (piece_ != nullptr) {
    commit();
  }
  const auto has_piece = [this] { return !ring_.claim().empty(); };
  has_failed_ =
      has_failed_ || !(has_piece() || (journal_.has_started() && journal_.wait_until(has_piece)));
  if (!has_failed_) {
    piece_ = ring_.claim().data();
    piece_->size = 0;
    piece_->is_last = false;
  }
  return !has_failed_;
}

std::string_view InputRecorder::take() {
  if (std::exchange(is_taken_whole_, false)) {
    taken_.clear();
  }
  while (!is_taken_whole_ && !ring_.front().empty()) {
    const auto& piece = ring_.front().front();
    taken_.append(piece.bytes.data(), piece.size);
    is_taken_whole_ = piece.is_last;
    ring_.release();
  }
  return is_taken_whole_ ? std::string_view(taken_) : std::string_view();
}

}  // namespace orrery
