package fieldpath

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestIndexAgreesWithComparingEachPath(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	randomPath := func() (path Path) {
		for range random.IntN(4) {
			path = []Path{path.Child("a"), path.Child("ab"), path.Item(0), path.Item(10)}[random.IntN(4)]
		}
		return path
	}
	for range 500 {
		paths := make([]Path, random.IntN(20))
		for i := range paths {
			paths[i] = randomPath()
		}
		index := NewIndex(paths, func(p Path) Path { return p })
		wanted := randomPath()
		expect := func(what string, got []Path, belongs func(Path) bool) {
			want := slices.DeleteFunc(slices.Clone(paths), func(p Path) bool { return !belongs(p) })
			slices.SortFunc(want, Compare)
			if !slices.EqualFunc(got, want, slices.Equal) {
				t.Errorf("%s %q among %q: got %q, want %q", what, wanted, paths, got, want)
			}
		}
		expect("at", index.At(wanted), func(p Path) bool { return slices.Equal(p, wanted) })
		expect("under", index.Under(wanted), func(p Path) bool { return p.Within(wanted) && len(p) > len(wanted) })
		expect("above", index.Above(wanted), func(p Path) bool { return wanted.Within(p) && len(p) < len(wanted) })
	}
}
