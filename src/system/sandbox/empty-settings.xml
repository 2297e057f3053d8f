<settings/>
