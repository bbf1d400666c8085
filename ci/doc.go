// Package ci holds the tests that concern the whole repository.
package ci
