// MIL-STD-1553 for SMI models in C++17: smi_1553.h in the manner of smi.hpp.
#pragma once

#include <orrery/smi.hpp>
#include <orrery/smi_1553.h>

namespace orrery::smi {

class Bus1553 {
 public:
  using Transfer = SMI1553Transfer;
  using Message = SMI1553Message;

  static constexpr int every_message = SMI_1553_EVERY_MESSAGE;

  explicit Bus1553(const std::string& id) : id_(detail::checked(SMI1553Open(id.c_str()))) {}

  /// `service` is called at the end of each message that the terminal carries out.
  void listen(int address, Service service) const {
    detail::checked(SMI1553Listen(id_, address, service.id));
  }

  /// In such a service.
  [[nodiscard]] Message message() const {
    Message message{};
    detail::checked(SMI1553GetMessage(id_, &message));
    return message;
  }

  /// Returns the id that its messages will have.
  SMIId send(const Transfer& transfer) const {  // NOLINT(modernize-use-nodiscard): few need it.
    return detail::checked(SMI1553Send(id_, &transfer));
  }

  /// `words` is an array, a vector or a span of std::uint16_t.
  template <class Words>
  void load(int address, int subaddress, const Words& words) const {
    detail::checked(SMI1553Load(id_, address, subaddress, std::data(words), std::size(words)));
  }

  void set_status(int address, std::uint16_t flags, std::uint16_t vector = 0) const {
    detail::checked(SMI1553SetStatus(id_, address, flags, vector));
  }

 private:
  SMIId id_;
};

}  // namespace orrery::smi
