#include "daemon/cli/completion.hpp"

#include <algorithm>
#include <set>

namespace orrery {
namespace {

/// How far a command line has come.
class TypedLine {
 public:
  TypedLine(std::span<const Subcommand> commands, std::span<const Argument> common)
      : commands_(commands), arguments_(common.begin(), common.end()) {}

  void take(const std::string& word) {
    if (awaits_value_) {
      awaits_value_ = word == "=";  // bash makes three words of --option=value.
    } else if (word.starts_with('-')) {
      const auto option = std::ranges::find(arguments_, word, &Argument::name);
      awaits_value_ = option != arguments_.end() && option->count != Argument::Count::flag;
    } else if (!has_command_) {
      take_command_word(word);
    }
  }

  [[nodiscard]] std::set<std::string_view> options() const {
    std::set<std::string_view> names;
    if (!awaits_value_) {
      names.insert("--help");
      if (command_words_.empty()) {
        names.insert("--version");
      }
      for (const auto& argument : arguments_) {
        names.insert(argument.name);
      }
    }
    return names;
  }

  [[nodiscard]] std::set<std::string_view> next_command_words() const {
    std::set<std::string_view> words;
    for (const auto& command : commands_) {
      if (!awaits_value_ && !has_command_ && command.name.starts_with(command_words_)) {
        const auto rest = command.name.substr(command_words_.size());
        words.insert(rest.substr(0, rest.find(' ')));
      }
    }
    return words;
  }

 private:
  void take_command_word(const std::string& word) {
    command_words_ += word;
    const auto command = std::ranges::find(commands_, command_words_, &Subcommand::name);
    command_words_ += ' ';
    if (command != commands_.end()) {
      has_command_ = true;
      arguments_.insert(arguments_.end(), command->arguments.begin(), command->arguments.end());
    }
  }

  std::span<const Subcommand> commands_;
  std::vector<Argument> arguments_;
  std::string command_words_;  ///< Each with a space after it.
  bool has_command_ = false;
  bool awaits_value_ = false;
};

}  // namespace

std::vector<std::string> completions(std::span<const std::string> words,
                                     std::span<const Subcommand> commands,
                                     std::span<const Argument> common) {
  if (words.empty()) {
    return {};
  }
  TypedLine line(commands, common);
  for (const auto& word : words.first(words.size() - 1)) {
    line.take(word);
  }
  const auto& last = words.back();
  std::vector<std::string> found;
  for (const auto word : last.starts_with('-') ? line.options() : line.next_command_words()) {
    if (word.starts_with(last)) {
      found.emplace_back(word);
    }
  }
  return found;
}

}  // namespace orrery
