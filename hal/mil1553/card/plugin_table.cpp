#include "orrery/card/plugin_table.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>

#include <fmt/core.h>

#include "orrery/card/driver_library.hpp"
#include "orrery/core/text.hpp"

namespace orrery::mil1553 {
namespace {

Result<const OrreryCardPlugin*> ask_for_table(const DriverLibrary& library) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-reinterpret-cast): as dlsym requires.
  auto* entry = reinterpret_cast<decltype(&OrreryCardEntry)>(library.symbol("OrreryCardEntry"));
  if (entry == nullptr) {
    return failure("it exports no OrreryCardEntry; if it is AIM's library, add `type: aim`");
  }
  return entry(ORRERY_CARD_VERSION);
}

}  // namespace

Result<OrreryCardPlugin> adopt_plugin(const OrreryCardPlugin* offered) {
  constexpr std::string_view rebuild = "build it against this Orrery's <orrery/card.h>";
  if (offered == nullptr) {
    return failure(fmt::format("it declines version {} of the card interface; {}",
                               ORRERY_CARD_VERSION, rebuild));
  }
  if (offered->version != ORRERY_CARD_VERSION) {
    return failure(
        fmt::format("it speaks version {} of the card interface, and Orrery version {}; {}",
                    offered->version, ORRERY_CARD_VERSION, rebuild));
  }
  if (offered->size < offsetof(OrreryCardPlugin, send) || offered->size % alignof(void*) != 0 ||
      offered->setup_size != sizeof(OrreryCardSetup) ||
      offered->transfer_size != sizeof(OrreryCardTransfer) ||
      offered->fault_size != sizeof(OrreryCardFault) ||
      offered->message_size != sizeof(OrreryCardMessage)) {
    return failure(fmt::format(
        "its structures have other sizes than Orrery's; {}, without packing, and begin its table "
        "with ORRERY_CARD_LAYOUT",
        rebuild));
  }
  OrreryCardPlugin table{};
  std::memcpy(&table, offered, std::min<std::size_t>(offered->size, sizeof table));
  for (const auto& [name, is_there] :
       {std::pair("open", table.open != nullptr), std::pair("enable", table.enable != nullptr),
        std::pair("disable", table.disable != nullptr), std::pair("close", table.close != nullptr),
        std::pair("advance", table.advance != nullptr),
        std::pair("collect", table.collect != nullptr)}) {
    if (!is_there) {
      return failure(fmt::format("its table has no `{}`, which every card needs", name));
    }
  }
  return table;
}

Result<OrreryCardPlugin> load_plugin(const std::filesystem::path& file) {
  // A bare name is a file here, not one for the dynamic linker to look for.
  const auto path = file.has_parent_path() ? file : "." / file;
  return DriverLibrary::open(path.string())
      .and_then(ask_for_table)
      .and_then(adopt_plugin)
      .map_error([&](const Error& error) {
        return Error{fmt::format("cannot load the card plug-in {}: {}", quoted(file.string()),
                                 error.message),
                     Blame::host};
      });
}

}  // namespace orrery::mil1553
