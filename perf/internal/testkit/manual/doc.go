// Package manual has only tests. They run the commands of README.md, of docs/ and
// of the command's help, and follow the pages' links.
//
// A command in a block marked sh must exit with 0, unless exceptions_test.go says
// otherwise. A block marked text, or not marked, is output: a command of its page
// must print it.
package manual
