package stage

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"tfstage/internal/model/addr"
)

// worldConfig has only the references of a world. Its values are in world.wanted, so that they can drift.
const worldConfig = `resource "random_pet" "base" {}
resource "random_id" "seed" { depends_on = [random_pet.base] }
resource "random_id" "hub" { for_each = toset([random_id.seed.id]) }
resource "null_resource" "leaf" { for_each = toset([for hub in random_id.hub : hub.id]) }
resource "tls_cert_request" "site" { names = ["a", "b", random_id.seed.id] }
resource "local_file" "notes" {}
resource "time_static" "clock" {}
`

const (
	baseBlock, seedBlock, hubBlock, leafBlock = "random_pet.base", "random_id.seed", "random_id.hub", "null_resource.leaf"
	siteBlock, notesBlock, clockBlock         = "tls_cert_request.site", "local_file.notes", "time_static.clock"
	goneBlock                                 = "null_resource.gone" // it is only in the state

	notKnown = "?"
)

var (
	// worldBlocks is in the order of worldConfig, where each comes after what it needs.
	worldBlocks = []string{baseBlock, seedBlock, hubBlock, leafBlock, siteBlock, notesBlock, clockBlock, goneBlock}
	worldNeeds  = map[string]string{seedBlock: baseBlock, hubBlock: seedBlock, leafBlock: hubBlock, siteBlock: seedBlock}
)

// thing names one object.
type thing struct{ block, key, deposed string }

func (t thing) addr() addr.Addr {
	if t.key == "" {
		return addr.Addr{Name: t.block}
	}
	return addr.Addr{Name: t.block, Key: addr.Name(t.key)}
}

func (t thing) String() string { return strings.TrimSpace(t.addr().String() + " " + t.deposed) }

// traits is an object's values, or all empty for no object. A new shape takes a replacement. names is a list, or all empty.
type traits struct {
	id, shape, label string
	names            [3]string
}

// alteration is what a plan does to one object.
type alteration struct {
	thing
	action        string
	before, after traits
}

// world is the objects that exist and the values that are wanted of each block.
type world struct {
	dice    *rand.Rand
	objects map[thing]traits
	stale   map[thing]traits // what the state has of the objects that have drifted
	wanted  map[string]traits
	serial  int
}

// newWorld returns a world that is empty, or else applied and then changed in several ways.
func newWorld(dice *rand.Rand, live bool) *world {
	w := &world{dice: dice, objects: map[thing]traits{}, stale: map[thing]traits{}, wanted: map[string]traits{}}
	for _, block := range worldBlocks {
		w.wanted[block] = traits{shape: "first", label: "first"}
	}
	w.wanted[siteBlock] = traits{shape: "first", label: "first", names: [3]string{"a", "b"}}
	if !live {
		return w
	}
	for range 3 {
		changes, _ := w.plan(worldBlocks)
		for _, c := range changes {
			w.carryOut(c)
		}
	}
	for range 6 {
		w.drift()
	}
	clear(w.stale)
	w.objects[thing{block: goneBlock}] = traits{id: w.fresh()}
	w.objects[thing{block: notesBlock, deposed: w.fresh()}] = traits{id: w.fresh()}
	switch dice.IntN(4) {
	case 0:
		w.reshape(seedBlock)
	case 1, 2:
		maps.DeleteFunc(w.objects, func(t thing, _ traits) bool {
			return slices.Contains([]string{seedBlock, hubBlock, leafBlock}, t.block)
		})
	}
	return w
}

func (w *world) fresh() string {
	w.serial++
	return fmt.Sprintf("%08d", w.serial)
}

func (w *world) things() []thing {
	return slices.SortedFunc(maps.Keys(w.objects), func(a, b thing) int { return cmp.Compare(a.String(), b.String()) })
}

func (w *world) reshape(block string) {
	wanted := w.wanted[block]
	wanted.shape = w.fresh()
	w.wanted[block] = wanted
}

// drift changes one thing behind the run's back.
func (w *world) drift() {
	block := worldBlocks[w.dice.IntN(len(worldBlocks)-1)]
	live, wanted := thing{block: block}, w.wanted[block]
	object, exists := w.objects[live]
	stored := object
	defer func() {
		if _, drifted := w.stale[live]; exists && !drifted && w.objects[live] != stored {
			w.stale[live] = stored
		}
	}()
	switch w.dice.IntN(6) {
	case 0:
		wanted.label = w.fresh()
		w.wanted[block] = wanted
	case 1:
		w.reshape(block)
	case 2:
		site := w.wanted[siteBlock]
		site.names[0], site.names[1] = site.names[1], site.names[0]
		w.wanted[siteBlock] = site
	case 3:
		delete(w.objects, live)
	case 4:
		if object.label = "tampered"; exists {
			w.objects[live] = object
		}
	case 5:
		if object.shape = "tampered"; exists {
			w.objects[live] = object
		}
	}
}

// write changes the state as another run would, and returns what it has touched.
func (w *world) write() thing {
	t := thing{block: []string{baseBlock, seedBlock, notesBlock, clockBlock, goneBlock}[w.dice.IntN(5)]}
	object, exists := w.objects[t]
	switch {
	case !exists:
		w.objects[t] = traits{id: w.fresh(), shape: "theirs", label: "theirs"}
	case w.dice.IntN(3) == 0:
		delete(w.objects, t)
	default:
		object.id, object.label = w.fresh(), "theirs"
		w.objects[t] = object
	}
	return t
}

// destruction returns the deletion of all objects of some blocks.
func (w *world) destruction(blocks []string) (changes []alteration) {
	for _, t := range w.things() {
		if slices.Contains(blocks, t.block) {
			changes = append(changes, alteration{thing: t, action: "delete", before: w.objects[t]})
		}
	}
	return changes
}

// blocksFor returns those that targets select, with their dependencies or, for a destroy, their dependents.
func blocksFor(targets []addr.Addr, destroy bool) []string {
	needs := func(block, other string) bool {
		for block != "" && block != other {
			block = worldNeeds[block]
		}
		return block != ""
	}
	return slices.DeleteFunc(slices.Clone(worldBlocks), func(block string) bool {
		return len(targets) > 0 && !slices.ContainsFunc(targets, func(target addr.Addr) bool {
			return destroy && needs(block, target.Name) || !destroy && needs(target.Name, block)
		})
	})
}

// plan returns what would become of each object of the blocks, and the block whose keys are not known, if any.
func (w *world) plan(blocks []string, replace ...addr.Addr) (changes []alteration, blocked string) {
	ids := map[string][]string{}
	for _, block := range worldBlocks {
		keys := []string{""}
		switch block {
		case hubBlock, leafBlock:
			keys = ids[worldNeeds[block]]
		case goneBlock:
			keys = nil
		}
		if !slices.Contains(blocks, block) {
			continue
		}
		if slices.Contains(keys, notKnown) {
			blocked, ids[block] = cmp.Or(blocked, block), []string{notKnown}
			continue
		}
		for _, key := range keys {
			c := w.alterationOf(thing{block: block, key: key}, ids[seedBlock])
			if c.action != "create" && slices.Contains(replace, c.addr()) {
				c.action, c.after.id = "replace", notKnown
			}
			changes, ids[block] = append(changes, c), append(ids[block], c.after.id)
		}
		for _, t := range w.things() {
			if t.block == block && (t.deposed != "" || !slices.Contains(keys, t.key)) {
				changes = append(changes, alteration{thing: t, action: "delete", before: w.objects[t]})
			}
		}
	}
	return changes, blocked
}

func (w *world) alterationOf(t thing, seedIDs []string) alteration {
	c := alteration{thing: t, action: "no-op", before: w.objects[t], after: w.wanted[t.block]}
	if c.after.id = c.before.id; t.block == siteBlock {
		c.after.names[2] = seedIDs[0]
	}
	switch {
	case c.before.id == "":
		c.action, c.after.id = "create", notKnown
	case c.before.shape != c.after.shape:
		c.action, c.after.id = "replace", notKnown
	case c.before != c.after:
		c.action = "update"
	}
	return c
}

func (w *world) carryOut(c alteration) {
	if c.after.id == notKnown {
		c.after.id = w.fresh()
	}
	if c.after.names[2] == notKnown {
		c.after.names[2] = w.objects[thing{block: seedBlock}].id
	}
	if w.objects[c.thing] = c.after; c.action == "delete" {
		delete(w.objects, c.thing)
	}
}
