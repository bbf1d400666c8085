//go:build linux && cgo

package driver

// #include "calls.h"
import "C"

import (
	"encoding/binary"
	"unsafe"
)

// This file has the small copies. Each is timed until the host knows that it has arrived.

const copyResult = "the word that was copied"

// copyWord copies between the GPU and pinned memory.
func (s *session) copyWord() probe {
	onDevice := s.newCounter()
	onHost := (*uint64)(s.hostMemory(wordBytes, true))
	if s.variant == "to=device" {
		return exactly(copyResult, pattern, func() uint64 {
			*onHost = pattern
			s.fill(onDevice, 0)
			s.timeCopy(func() { C.kg_cuMemcpyHtoDAsync_v2(s.lib, onDevice, unsafe.Pointer(onHost), wordBytes, s.stream) })
			return s.read(onDevice)
		})
	}
	return exactly(copyResult, pattern, func() uint64 {
		*onHost = 0
		s.fill(onDevice, patternByte)
		s.timeCopy(func() { C.kg_cuMemcpyDtoHAsync_v2(s.lib, unsafe.Pointer(onHost), onDevice, wordBytes, s.stream) })
		return *onHost
	})
}

func (s *session) copyToPeer() probe {
	// Any call on a device makes its context current, and the session needs its own.
	returnFromPeer := func() { s.fail(s.device.Wait()) }
	defer returnFromPeer()
	peer, err := s.device.Peer()
	if err != nil {
		s.fail(err)
		return probe{}
	}
	destination, err := peer.Alloc(wordBytes)
	s.fail(err)
	source, err := s.device.Alloc(wordBytes)
	s.fail(err)
	s.fill(C.kg_word(source.Addr), patternByte)

	return exactly(copyResult, pattern, func() uint64 {
		word := make([]byte, wordBytes)
		s.fail(peer.Write(destination, word))
		returnFromPeer()
		s.timeCopy(func() { s.fail(s.device.CopyToPeer(destination, source)) })
		s.fail(peer.Read(word, destination))
		returnFromPeer()
		return binary.LittleEndian.Uint64(word)
	})
}

func (s *session) timeCopy(queue func()) {
	s.timed(func() {
		queue()
		C.kg_poll(s.lib, s.stream)
	})
}
