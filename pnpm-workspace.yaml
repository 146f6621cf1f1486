packages:
  - packages/*
  - apps/*
  - examples/*

# DSH 0.1.0-rc.8 takes Cordis by caret range, and does not boot on the newest matches.
overrides:
  '@deepseek-ai/cordis': 4.0.1
  '@deepseek-ai/cordis-plugin-group': 1.0.1
  '@deepseek-ai/cordis-plugin-hmr': 1.0.16
  '@deepseek-ai/cordis-plugin-include': 1.0.6
  '@deepseek-ai/cordis-plugin-loader': 1.0.2
  '@deepseek-ai/cordis-plugin-timer': 1.1.3
  '@deepseek-ai/cosmokit': 1.8.2
  '@deepseek-ai/schemastery': 3.18.1

allowBuilds:
  '@deepseek-ai/dsh-subprocess-local': false
  '@google/genai': false
  esbuild: true
  koffi: false
  node: true
  node-pty: false
  protobufjs: false

catalog:
  '@deepseek-ai/cordis': 4.0.1
  '@deepseek-ai/schemastery': 3.18.1
  '@modelcontextprotocol/sdk': ^1.32.3
  '@types/ws': ^8.18.1
  ipaddr.js: ^2.5.0
  ws: ^8.23.4
  yaml: ^2.9.1
  zod: ^4.6.7
