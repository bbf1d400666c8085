package gate

// findCause says what made a slower case slower, as far as one comparison can tell.
func (c *Case) findCause() {
	if c.Verdict != Slower {
		return
	}
	switch {
	case c.sameBuild():
		c.Cause = Machine
	case c.Basis == Turns && c.environmentChanges() == nil:
		c.Cause = Code
	default:
		c.Cause = Unknown
	}
}
