#pragma once

#include "orrery/rpc/json.hpp"
#include "orrery/sim/stream_filter.hpp"

// How streams and their records are shown, live or from a run file.
namespace orrery {

Json field_json(const FieldValue& value);

/// `{name, codec, title, noun, volume, columns, fields}`
Json stream_json(std::string_view name, const StreamCodec& codec);

/// `time`, and each field under its name.
Json record_json(const StreamDecoder& decoder, const StreamRecord& record);

/// `{time, cells, severity}`
Json row_json(const StreamDecoder& decoder, const StreamRecord& record);

/// Reads a request's `{FIELD: VALUE or [VALUE]}`. With null, all records pass.
Result<StreamFilter> read_filter(const Json& where, const StreamCodec& codec);

}  // namespace orrery
