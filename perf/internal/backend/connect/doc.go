// Package connect chooses between the backends, and opens a device or a transport of one.
package connect
