// Package failover tests clusters of several processes: faults, recovery, expansion and backup.
package failover
