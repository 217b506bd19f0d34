//go:build !amd64 || purego

package kernel

var dotRows, addRows, update, walk = dotRowsGo, addRowsGo, updateByPasses, walkGo
