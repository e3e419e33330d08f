package renderer

import "helm-validate/internal/base/yamldoc"

// OverLimit reports whether a broken document is well laid out, and is refused for what it
// holds: too deep a nesting, say, or aliases that multiply.
func (d *Document) OverLimit() bool {
	if !d.Broken() {
		return false
	}
	tree, err := yamldoc.Parse(d.Text)
	if err != nil {
		return yamldoc.FindError(d.Text).Reason == yamldoc.NestedTooDeep // the parser has a limit of its own
	}
	_, _, err = tree.Decode()
	return err != nil
}
