// Package e2e tests the built tfstage from the outside, on real engines.
package e2e
