// Package backend chooses between the CUDA and CPU backends.
package backend
