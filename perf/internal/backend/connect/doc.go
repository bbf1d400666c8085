// Package connect chooses a backend, and opens its devices and its transports. No other
// package has to know which backends exist.
//
// To add a backend:
//
//  1. Write a package beside this one whose device implements sample.Device, as cpudevice
//     and cudadevice do.
//  2. Give it Traits in package backend, and put them in the list there.
//  3. Write its functions in a file like cpu.go, and add them to the table implementations
//     in connect.go.
//
// Its kernels also need a public interface to launch through, like cpu.Device or cuda.Device.
package connect
