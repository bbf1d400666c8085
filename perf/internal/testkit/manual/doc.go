// Package manual has only tests, which keep the manual true. They run the commands
// in README.md, in docs/ and in the command's help, and follow the pages' links.
//
// A command in a block marked sh must exit with 0, unless exceptions_test.go says
// otherwise. A block marked text, or not marked, is output: a command above it on its
// page must print it. docs/testing.md has the rules for the other kinds of block.
package manual
