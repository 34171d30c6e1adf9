// Package live tests what Troupe shows of running queries, in SQL, the terminal and the browser, and how it keeps workloads apart.
package live
