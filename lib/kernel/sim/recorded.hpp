#pragma once

#include "orrery/sim/environment.hpp"

namespace orrery {

/// Stands in for everything outside, from a recording. It may allocate, and wait for its disk.
class InputSource {
 public:
  virtual ~InputSource() = default;

  /// An instant is about to run: admits the inputs that came before it.
  virtual void before_instant() = 0;

  /// Admits what the bench reported once the tick had run.
  virtual void after_tick() = 0;

  /// When the next input is due, or `limit` if that comes first.
  virtual SimTime next_time(SimTime limit) = 0;

  /// `question` with its numbers and text, which last until the next call; or nothing.
  virtual std::optional<Response> answer(const Response& question) noexcept = 0;
};

/// A recording in the place of the bench. The run goes flat out, and opens no link and no device.
class Recorded final : public Environment {
 public:
  /// Until it has a source, as while loading, nothing comes in.
  void play(InputSource* source) noexcept { source_ = source; }

  [[nodiscard]] bool is_recorded() const noexcept override { return true; }
  [[nodiscard]] bool has_answers() const noexcept override { return source_ != nullptr; }

  std::optional<Response> answer(const Response& question) noexcept override {
    return source_ != nullptr ? source_->answer(question) : std::nullopt;
  }

  void admit_inputs() override {
    if (source_ != nullptr) {
      source_->before_instant();
    }
  }

  void after_tick(SimTime /*t*/) override {
    if (source_ != nullptr) {
      source_->after_tick();
    }
  }

  SimTime next_input(SimTime limit) override {
    return source_ != nullptr ? source_->next_time(limit) : limit;
  }

 private:
  InputSource* source_ = nullptr;
};

}  // namespace orrery
