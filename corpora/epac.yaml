title: EPAC, French radio broadcasts
language: fr
licence: ELRA, non-commercial
credit: the EPAC project
url: https://catalogue.elra.info/en-us/repository/browse/ELRA-S0305/
use: speech
speech: broadcast
access: agreement
obtain: Order it from ELRA, and put its audio and transcripts under one folder.
reader: transcriber
