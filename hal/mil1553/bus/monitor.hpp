#pragma once

#include "orrery/bus/mil1553_bus.hpp"
