// Package dl finds and loads native libraries at run time, so that building
// needs none of them. Loading needs Linux and cgo.
package dl

import (
	"os"
	"path/filepath"
)

// pathVariable lists folders that are searched before any other.
const pathVariable = "KERNELGATE_LIBRARY_PATH"

// candidates lists where Open looks, in order. The system's loader resolves the bare names.
func candidates(names ...string) []string {
	found := filesIn(filepath.SplitList(os.Getenv(pathVariable)), names)
	found = append(found, names...)
	return append(found, filesIn(usualFolders(), names)...)
}

func filesIn(folders, names []string) []string {
	var found []string
	for _, folder := range folders {
		if folder == "" {
			continue
		}
		for _, name := range names {
			path, err := filepath.Abs(filepath.Join(folder, name))
			if err != nil {
				continue
			}
			if _, err := os.Stat(path); err == nil {
				found = append(found, path)
			}
		}
	}
	return found
}

// usualFolders lists where CUDA toolkits, conda and pip put NVIDIA's libraries.
func usualFolders() []string {
	var folders []string
	add := func(root string, patterns ...string) {
		if root == "" {
			return
		}
		for _, pattern := range patterns {
			matches, _ := filepath.Glob(filepath.Join(root, pattern)) // a malformed pattern matches nothing
			folders = append(folders, matches...)
		}
	}
	const wheels = "lib/python3*/*-packages/nvidia/*/lib"
	add(os.Getenv("CUDA_HOME"), "lib64", "lib")
	add(os.Getenv("VIRTUAL_ENV"), wheels)
	add(os.Getenv("CONDA_PREFIX"), "lib", wheels)
	add("/usr/local", "cuda/lib64", "cuda-*/lib64", "nvidia/lib64")
	for _, bin := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(bin) {
			add(filepath.Dir(bin), wheels)
		}
	}
	add(os.Getenv("HOME"), ".local/"+wheels)
	add("/opt/conda", "lib", wheels)
	return folders
}
