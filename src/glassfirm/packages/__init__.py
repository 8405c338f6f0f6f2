"""Companies as packages in the open Agent Companies format, `agentcompanies/v1`."""
