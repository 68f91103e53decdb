"""The source `github`: the pull requests and issues of repositories, through the REST API."""
