#pragma once

#include <string>

#include "tenfold/extension_attributes.h"

// The byte form of attributes. Numbers are little-endian, and a count has 8 bytes.
//
//   all      "TFAT", the format's version (4 bytes), entries, the CRC-32 of all before it (4 bytes)
//   entries  a count, then for each, by ascending name: the name as a string, and a value
//   string   a count, and that many bytes
//   value    a tag, and then
//              'b' a byte, 0 or 1     'i' 8 bytes            'f' the 8 bytes of a double
//              'c' two doubles        's' a string           'd' the dtype's name as a string
//              'l' a count, and that many values that are not lists

namespace tenfold {

/// The entries alone: bytes that two sets of attributes share exactly if they are equal.
std::string key_of(const ExtensionAttributes& attributes);

}  // namespace tenfold
