// Package isolation tests what concurrent transactions see of each other, and when they wait.
//
// The schedules in testdata interleave sessions step by step. They run on hashed, random and replicated
// tables, and on PostgreSQL too if package oracle finds one, which is where their outcomes come from.
//
//	== name [hashed random replicated]   starts a schedule, for the given placements or all three
//	a: SQL                               session a runs a statement, which must succeed
//	a: SQL -> 1|10 2|20                  and give these rows, or a command tag, or ERROR and a SQLSTATE
//	b: SQL -> waits                      it must wait for another session
//	b: -> UPDATE 1                       what becomes of the statement that waits
//	b: cancel                            sends a cancel request
//	b: copy t from stdin csv < 1,10 2,20 sends lines
//	troupe b: …, postgres b: …           a step for one of them, where they differ
//
// Each starts with t (k, v) holding (1, 10) and (2, 20), and with u, which is the same but has
// k as its primary key, unless the placement is random. PLACED stands for the DISTRIBUTED clause.
package isolation
