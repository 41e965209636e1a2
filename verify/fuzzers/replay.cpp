// Gives files to a target of the fuzzers, in any build.

#include <exception>
#include <fstream>
#include <iostream>
#include <iterator>
#include <string>

#include "verify/fuzzers/targets.h"

int main(int argc, char** argv) try {
  for (int i = 2; i < argc; ++i) {
    std::cout << argv[i] << std::flush;
    std::ifstream file(argv[i], std::ios::binary);
    file.exceptions(std::ios::failbit);
    const std::string bytes(std::istreambuf_iterator<char>(file), {});
    std::cout << (tenfold::fuzzing::try_input(argv[1], bytes) ? " is read\n" : " is refused\n");
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
