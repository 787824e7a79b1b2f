apiVersion: v2
name: rowcall
description: The Rowcall service, or any Spring Boot application that has the Rowcall library
type: application
version: 0.1.0
