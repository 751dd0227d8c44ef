#include "hlo/shape.hpp"
