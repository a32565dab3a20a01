// Package command measures the skimwire command beside jq and pq.
package command
