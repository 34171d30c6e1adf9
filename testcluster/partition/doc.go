// Package partition tests what scripts against PostgreSQL cannot of partitioned tables: Greenplum's classic syntax,
// pruning, very many partitions, and changes under other sessions. It has only tests.
package partition
