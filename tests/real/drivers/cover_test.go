// Before Go 1.20, only a test can be built with coverage counters.
package main

import "testing"

func TestDriver(*testing.T) { main() }
