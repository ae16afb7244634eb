module tidegate.test/oasdiff

go 1.26.0

require github.com/oasdiff/oasdiff v1.39.0
