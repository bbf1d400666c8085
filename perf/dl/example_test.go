//go:build linux && cgo

package dl_test

import (
	"errors"
	"fmt"
	"log"
	"unsafe"

	"github.com/kernelgate/kernelgate/perf/dl"
)

// A missing library is ErrNotFound, so a benchmark can skip the cases that need it. A library that
// is there and does not load gives another error.
func ExampleOpen() {
	_, err := dl.Open("libexample.so.2", "libexample.so.1")
	if errors.Is(err, dl.ErrNotFound) {
		fmt.Println("libexample is not installed")
	}
	// Output: libexample is not installed
}

// Bind fills a table of function pointers, through which C code then calls the library.
func ExampleBind() {
	library, err := dl.Open("libm.so.6")
	if err != nil {
		log.Fatal(err)
	}
	// With cgo, this is a C struct such as { double (*sin)(double); double (*cos)(double); }.
	var table struct{ sin, cos unsafe.Pointer }
	if err := dl.Bind(library, &table, "sin cos"); err != nil {
		log.Fatal(err)
	}
	fmt.Println(table.sin != nil, table.cos != nil)
	// Output: true true
}
