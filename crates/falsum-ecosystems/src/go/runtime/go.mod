module falsum/runtime

go 1.18
