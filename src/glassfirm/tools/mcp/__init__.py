"""MCP servers, whose tools an agent's file may grant it.

A `connection.Connection` lists one server's tools and calls them. The SDK is optional and slow to
import, so only `names` is imported before a server is needed.
"""
