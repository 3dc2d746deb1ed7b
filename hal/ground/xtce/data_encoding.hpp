#pragma once

#include "orrery/xtce/draft.hpp"

// How a value lies in a packet's bits.
namespace orrery::xtce {

/// Reads `type.encoding` into the type's pattern, but for calibrators and read_extent(). With
/// `wants_number`, a few bits of binary data are taken as an unsigned number.
void read_data_encoding(Draft& draft, DataType& type, bool wants_number);

/// How far a value with a BinaryDataEncoding or a StringDataEncoding goes. That may
/// depend on another parameter.
void read_extent(Draft& draft, const Variable& variable);

/// Fails unless the BinaryEncoding of a container leaves its bits as they are.
void check_container_encoding(Element encoding);

/// Whether an ErrorDetectCorrect describes the CRC-16 of PUS, over the whole packet.
bool is_pus_crc(Element detection);

/// From hexadecimal.
std::string read_bytes(Element where, std::string_view text);

}  // namespace orrery::xtce
