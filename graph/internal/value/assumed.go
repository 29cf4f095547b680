package value

import "math"

// Assumptions is what a configuration has promised the engine about an unknown value.
type Assumptions struct {
	NotNull     bool
	NotEmpty    bool // it is not ""
	List        bool
	Least, Most int // elements
}

// Assumed returns what has been promised about v.
func (v Value) Assumed() Assumptions {
	if v.assumed == nil {
		return Assumptions{Most: math.MaxInt}
	}
	return *v.assumed
}

// Assuming returns v with other promises. They do not pass to what is made of v.
func (v Value) Assuming(promised Assumptions) Value {
	v.assumed = &promised
	return v
}
