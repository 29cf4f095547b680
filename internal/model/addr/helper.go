package addr

import (
	"strconv"
	"strings"
)

// HelperPrefix starts the name of each helper: a resource that tfstage adds to one stage so that old objects outlive it.
const HelperPrefix = "terraform_data.tfstage_keep_"

// HelperName returns the name of the helper with a number.
func HelperName(number int) string { return HelperPrefix + strconv.Itoa(number) }

// IsHelper reports whether a names a helper.
func (a Addr) IsHelper() bool { return strings.HasPrefix(a.Name, HelperPrefix) }
