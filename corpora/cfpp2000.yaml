title: CFPP2000, Corpus de Français Parlé Parisien
language: fr
licence: CC BY-NC-SA 3.0
credit: the CFPP2000 project
url: http://cfpp2000.univ-paris3.fr/index.html
use: speech
speech: spontaneous
access: open
obtain: Download the interviews from its site, and put their audio and .trs files under one folder.
reader: transcriber
