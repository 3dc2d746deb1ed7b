#include "orrery/mission/contents.hpp"
