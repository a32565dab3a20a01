// Package kafka measures the command beside a plain Kafka consumer, on a real broker.
package kafka
