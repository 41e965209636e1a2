#include "einsum/src/notation/notation.h"

#include <boost/locale/utf.hpp>

#include <iterator>
#include <string_view>
#include <utility>

#include "runtime/src/core/fail.h"

namespace tenfold {

EinsumEquation EinsumEquation::from_labels(std::vector<Labels> inputs) {
  EinsumEquation equation;
  equation.inputs_ = std::move(inputs);
  return equation;
}

EinsumEquation EinsumEquation::from_labels(std::vector<Labels> inputs, Labels output) {
  EinsumEquation equation = from_labels(std::move(inputs));
  equation.output_ = std::move(output);
  return equation;
}

namespace contraction {
namespace {

using Utf8 = boost::locale::utf::utf_traits<char>;

// Only ASCII's: programs that generate equations count upwards through all other code points.
bool is_space(char32_t character) {
  return character == ' ' || (character >= '\t' && character <= '\r');
}

std::u32string decode(std::string_view text) {
  std::u32string characters;
  for (const auto* at = text.begin(); at != text.end();) {
    const std::ptrdiff_t offset = at - text.begin();
    const boost::locale::utf::code_point character = Utf8::decode(at, text.end());
    if (character == boost::locale::utf::illegal || character == boost::locale::utf::incomplete) {
      fail<ArgumentError>("einsum: the equation is not valid UTF-8 at byte {}", offset);
    }
    if (character < ' ' && !is_space(character)) {
      fail<ArgumentError>("einsum: the equation has the control character {:#04x} at byte {}",
                          character, offset);
    }
    characters.push_back(character);
  }
  return characters;
}

std::string encode(std::u32string_view characters) {
  std::string text;
  for (const char32_t character : characters) Utf8::encode(character, std::back_inserter(text));
  return text;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : characters_(decode(text)) {
    constexpr std::size_t longest_quote = 60;
    notation_.is_text = true;
    notation_.title = fmt::format("einsum \"{}{}\"", encode(characters_.substr(0, longest_quote)),
                                  characters_.size() > longest_quote ? " [and more]" : "");
  }

  Notation parse() && {
    read_inputs();
    if (accept(U"->")) notation_.output = read_labels();
    if (at_ < characters_.size()) reject_next();
    return std::move(notation_);
  }

 private:
  void read_inputs() {
    // The number of items so far in the whole list and in each group that is open.
    std::vector<std::size_t> members = {0};
    do {
      while (accept(U"(")) members.push_back(0);
      notation_.inputs.push_back(read_labels());
      ++members.back();
      while (members.size() > 1 && accept(U")")) {
        notation_.groups.push_back({notation_.inputs.size(), members.back()});
        members.pop_back();
        ++members.back();
      }
    } while (accept(U","));
    if (members.size() == 1) return;
    if (at_ < characters_.size() && !accept(U"->")) reject_next();
    fail<ArgumentError>("{}: a '(' is never closed", notation_.title);
  }

  EinsumEquation::Labels read_labels() {
    constexpr std::u32string_view punctuation = U",.->()";
    EinsumEquation::Labels labels;
    while (true) {
      if (accept(U"...")) {
        labels.push_back(EinsumEquation::ellipsis);
      } else if (at_ < characters_.size() &&
                 punctuation.find(characters_[at_]) == std::u32string_view::npos) {
        labels.push_back(characters_[at_++]);
      } else {
        return labels;
      }
    }
  }

  /// Skips white space, and then `token` if it comes next.
  bool accept(std::u32string_view token) {
    while (at_ < characters_.size() && is_space(characters_[at_])) ++at_;
    if (!std::u32string_view(characters_).substr(at_).starts_with(token)) return false;
    at_ += token.size();
    return true;
  }

  [[noreturn]] void reject_next() const {
    fail<ArgumentError>("{}: unexpected '{}' at position {}; {}", notation_.title,
                        encode(characters_.substr(at_, 1)), at_, advice(characters_[at_]));
  }

  std::string_view advice(char32_t unexpected) const {
    if (unexpected == '.') return "an ellipsis is three dots";
    if (notation_.output) return "one list of labels follows the one '->'";
    if (unexpected == '-' || unexpected == '>') return "the arrow is written '->'";
    if (unexpected == ')') return "no '(' is open";
    return "parentheses enclose whole operands, as in \"(ij,jk),kl\"";
  }

  std::u32string characters_;
  std::size_t at_ = 0;
  Notation notation_;
};

}  // namespace

Notation read_notation(const EinsumEquation& equation) {
  const EquationForms forms(equation);
  if (forms.text) return Parser(*forms.text).parse();
  return {.inputs = forms.inputs, .output = forms.output, .title = "einsum"};
}

std::string label_text(const Notation& notation, std::int64_t label) {
  if (!notation.is_text) return std::to_string(label);
  return encode(std::u32string(1, static_cast<char32_t>(label)));
}

}  // namespace contraction
}  // namespace tenfold
