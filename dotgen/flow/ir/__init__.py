"""What every stage needs to know about a program: its checks, structure, operators and spelling."""
