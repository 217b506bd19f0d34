//go:build !amd64 || purego

package kernel

var dotPairs, addPairs = dotPairsGo, addPairsGo
