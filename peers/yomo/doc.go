// Package yomo has the adapter that makes yomoframe YoMo's codec, and the tests
// that need YoMo itself. It is apart because YoMo is slow to build.
package yomo
