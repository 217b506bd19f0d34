package machine

import "math"

func addressSpace() uint64 { return math.MaxUint64 }
