// Package addr holds the addresses of modules and resources. They parse, print
// back as the engines print them, and say what contains what. All of its types
// are immutable and can be map keys.
package addr

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"tfstage/internal/model/list"
)

// Module is a module instance. The zero value is the root module.
type Module struct{ text, path string }

// Step is one call on the way from the root module to a module instance.
type Step struct {
	Name string
	Key  Key
}

// Child returns an instance of a module that m calls.
func (m Module) Child(name string, key Key) Module {
	return Module{Join(m.text, "module."+name+key.String()), Join(m.path, name)}
}

// ModuleOf returns the module instance that steps lead to.
func ModuleOf(steps []Step) (m Module) {
	for _, step := range steps {
		m = m.Child(step.Name, step.Key)
	}
	return m
}

// Path returns the call names joined by dots, as modules.json has them.
func (m Module) Path() string { return m.path }

func (m Module) String() string { return m.text }

// Steps returns the calls that lead to m, outermost first.
func (m Module) Steps() []Step {
	var steps []Step
	for rest := m.text; rest != ""; rest = strings.TrimPrefix(rest, ".") {
		var step Step
		step, rest, _ = cutStep(strings.TrimPrefix(rest, "module."))
		steps = append(steps, step)
	}
	return steps
}

// Exact reports whether every key on the way to m is known.
func (m Module) Exact() bool {
	return !slices.ContainsFunc(m.Steps(), func(step Step) bool { return step.Key == AnyKey })
}

// Join joins two dotted names, of which either may be empty.
func Join(outer, inner string) string {
	if outer == "" || inner == "" {
		return outer + inner
	}
	return outer + "." + inner
}

// Addr is a module instance, a block in it, or one instance of that block.
type Addr struct {
	Module Module
	Name   string // such as "aws_vpc.main" or "data.aws_region.here"; empty for the module itself
	Key    Key
}

func (a Addr) String() string { return Join(a.Module.text, a.Name+a.Key.String()) }

// Block returns a without its own key. Module keys stay.
func (a Addr) Block() Addr { return Addr{Module: a.Module, Name: a.Name} }

// Unkeyed returns a without any key.
func (a Addr) Unkeyed() Addr {
	unkeyed := Addr{Name: a.Name}
	for name := range strings.FieldsFuncSeq(a.Module.path, func(r rune) bool { return r == '.' }) {
		unkeyed.Module = unkeyed.Module.Child(name, NoKey)
	}
	return unkeyed
}

// IsModuleInstance reports whether a is a module, with a key that leaves out other instances of it.
func (a Addr) IsModuleInstance() bool { return a.Name == "" && strings.Contains(a.Module.text, "[") }

// Exact reports whether every key in a is known.
func (a Addr) Exact() bool { return a.Key != AnyKey && a.Module.Exact() }

// Targetable returns a, or if it has keys that are not known, the nearest address that -target takes and
// that selects all of it: its block, or the outermost call whose keys are not known.
func (a Addr) Targetable() Addr {
	var outer Module
	for _, step := range a.Module.Steps() {
		if step.Key == AnyKey {
			return Addr{Module: outer.Child(step.Name, NoKey)}
		}
		outer = outer.Child(step.Name, step.Key)
	}
	if a.Key == AnyKey {
		return a.Block()
	}
	return a
}

// AllInstances returns the nearest address that -target takes, and that selects a's block in every module instance.
func (a Addr) AllInstances() Addr {
	steps := a.Module.Steps()
	if i := slices.IndexFunc(steps, func(step Step) bool { return step.Key != NoKey }); i >= 0 {
		return Addr{Module: ModuleOf(steps[:i]).Child(steps[i].Name, NoKey)}
	}
	return a.Block()
}

// Matches reports whether other is a, with any key wherever a has AnyKey.
func (a Addr) Matches(other Addr) bool {
	return a.sameBut(other, func(pattern, key Key) bool { return pattern == AnyKey || pattern == key })
}

// Overlaps reports whether two addresses, of which either may have AnyKey, can stand for the same instance.
func (a Addr) Overlaps(other Addr) bool {
	return a.sameBut(other, func(x, y Key) bool { return x == AnyKey || y == AnyKey || x == y })
}

func (a Addr) sameBut(other Addr, keysFit func(Key, Key) bool) bool {
	return a.Name == other.Name && a.Module.path == other.Module.path && keysFit(a.Key, other.Key) &&
		slices.EqualFunc(a.Module.Steps(), other.Module.Steps(), func(x, y Step) bool { return keysFit(x.Key, y.Key) })
}

// Managed reports whether a names a resource that the engine creates.
func (a Addr) Managed() bool { return strings.Count(a.Name, ".") == 1 }

// Contains reports whether -target=a selects other.
func (a Addr) Contains(other Addr) bool {
	if a.Name != "" {
		return a == other || a == other.Block()
	}
	rest, found := strings.CutPrefix(other.Module.text, a.Module.text)
	return found && (a.Module.text == "" || rest == "" || rest[0] == '.' || rest[0] == '[')
}

// Compare orders addresses by module, name and key.
func (a Addr) Compare(b Addr) int {
	return cmp.Or(cmp.Compare(a.Module.text, b.Module.text), cmp.Compare(a.Name, b.Name), a.Key.Compare(b.Key))
}

// Sorted returns addrs in order, each once. It reuses the slice.
func Sorted(addrs []Addr) []Addr {
	slices.SortFunc(addrs, Addr.Compare)
	return slices.Compact(addrs)
}

// Strings prints each address. The result is never nil, so JSON shows a list.
func Strings(addrs []Addr) []string { return list.Map(addrs, Addr.String) }

// List prints addresses for a sentence. It names the first ten, and counts the rest.
func List(addrs []Addr) string {
	const most = 10
	if len(addrs) > most {
		return fmt.Sprintf("%s and %d more", List(addrs[:most]), len(addrs)-most)
	}
	return strings.Join(Strings(addrs), ", ")
}

// MarshalText implements encoding.TextMarshaler.
func (a Addr) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler. It reads all that String prints, [*] included.
func (a *Addr) UnmarshalText(text []byte) (err error) {
	*a = Addr{}
	if len(text) > 0 {
		*a, err = parse(string(text), true)
	}
	return err
}

// HelperPrefix starts the name of each helper: a resource that tfstage adds to a stage so that old objects outlive it.
const HelperPrefix = "terraform_data.tfstage_keep_"

// HelperName returns the name of the helper with a number.
func HelperName(number int) string { return HelperPrefix + strconv.Itoa(number) }

// MarkerPrefix starts the name of each marker: a helper that holds pending work in the state.
const MarkerPrefix = "terraform_data.tfstage_pending"

// IsHelper reports whether a names a helper.
func (a Addr) IsHelper() bool { return strings.HasPrefix(a.Name, HelperPrefix) || a.IsMarker() }

// IsMarker reports whether a names a marker.
func (a Addr) IsMarker() bool { return strings.HasPrefix(a.Name, MarkerPrefix) }
