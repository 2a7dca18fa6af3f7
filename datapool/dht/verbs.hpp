#pragma once

#include "datapool/dht/overlay.pb.h"

namespace p2hp::dht {

/// Whether its entry is a record. Any other verb's is a place to look at.
inline bool stores(overlay::Errands::Verb verb) {
  using overlay::Errands;
  return verb == Errands::STORE || verb == Errands::INSIST || verb == Errands::REPAIR;
}

}  // namespace p2hp::dht
