package simd

import "golang.org/x/sys/cpu"

// enabled is false under GODEBUG=cpu.avx2=off. Tests change it.
var enabled = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT
